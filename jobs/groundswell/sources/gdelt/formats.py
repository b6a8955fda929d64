"""Downloaded files."""

import re

from groundswell.sources.gdelt import records
from groundswell.sources.records.formats import LineFormat

GKG_ROW = re.compile(rb"^\d{14}-T?\d+\t\d{14}\t\d\t", re.MULTILINE)

FORMATS = [LineFormat("GDELT GKG", lambda _, head: bool(GKG_ROW.search(head)), records.harvest)]
