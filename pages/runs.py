"""How is it going, and how does it compare?"""

from dashboard import frame
from dashboard.views import runs

frame.live(runs.view, "runs")
