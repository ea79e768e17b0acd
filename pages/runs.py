"""How is it going, how does it compare, and what should I try next?"""

from dashboard import frame
from dashboard.views.runs import page

frame.live(page.view, "runs")
