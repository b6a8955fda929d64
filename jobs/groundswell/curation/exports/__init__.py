"""Each night's seed lists, in the formats that crawlers take."""

from groundswell.curation.exports.flow import export, rebuild
from groundswell.curation.exports.formats import ExportFormat, SeedList
from groundswell.curation.exports.summary import Export

__all__ = ["Export", "ExportFormat", "SeedList", "export", "rebuild"]
