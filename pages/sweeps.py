"""Which settings matter, and which trial won?"""

from dashboard import frame
from dashboard.views.sweeps import page

frame.live(page.view, "sweeps")
