"""Which settings matter, and which trial won?"""

from dashboard import frame
from dashboard.views import sweeps

frame.live(sweeps.view, "sweeps")
