"""What did it learn, and where is it wrong?"""

from dashboard import frame
from dashboard.views import entries
from dashboard.views.inspection import page

if names := entries.trained_runs():
    page.view(names)
else:
    advice = "Once a run has finished an epoch, see here what it learned and where it is wrong."
    frame.empty("Nothing to inspect yet", advice, "home", "Train a network")
