"""The topic methods, by the name that `topics.method` takes."""

from groundswell.stages.topics.method.enblogue import ENBLOGUE
from groundswell.stages.topics.method.surprise import SURPRISE
from groundswell.stages.topics.method.twittermonitor import TWITTERMONITOR

METHODS = {"surprise": SURPRISE, "enblogue": ENBLOGUE, "twittermonitor": TWITTERMONITOR}
