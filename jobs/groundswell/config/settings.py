"""The sections that make up the settings."""

from typing import Annotated

from pydantic import AfterValidator

from groundswell.config.collections import CollectionSettings, ProfileSettings, RefindSettings
from groundswell.config.crawl import CrawlSettings
from groundswell.config.engine import EngineSettings, SparkSettings
from groundswell.config.events import EventSettings
from groundswell.config.export import ArchiveSettings, ExportSettings
from groundswell.config.gates import GateSettings, VolumeSettings
from groundswell.config.ingest import IngestSettings
from groundswell.config.net import NetSettings
from groundswell.config.operations import AlertSettings, MaintainSettings, ScheduleSettings
from groundswell.config.remit import RemitSettings
from groundswell.config.report import ReportSettings
from groundswell.config.section import Section, checked_name
from groundswell.config.seeds import SeedSettings
from groundswell.config.storage import LakeSettings
from groundswell.config.stories import StorySettings
from groundswell.config.tags import TagSettings
from groundswell.config.topics import TopicSettings
from groundswell.config.voices import TrackingSettings, VoiceSettings


class Settings(Section):
    stream: Annotated[str, AfterValidator(checked_name)] = "main"
    """The stream to work on. Streams keep unrelated corpora apart in one lake."""

    lake: LakeSettings = LakeSettings()
    ingest: IngestSettings = IngestSettings()
    crawl: CrawlSettings = CrawlSettings()
    net: NetSettings = NetSettings()
    tags: TagSettings = TagSettings()
    topics: TopicSettings = TopicSettings()
    gates: GateSettings = GateSettings()
    volume: VolumeSettings = VolumeSettings()
    events: EventSettings = EventSettings()
    stories: StorySettings = StorySettings()
    collections: CollectionSettings = CollectionSettings()
    remit: RemitSettings = RemitSettings()
    voices: VoiceSettings = VoiceSettings()
    tracking: TrackingSettings = TrackingSettings()
    seeds: SeedSettings = SeedSettings()
    profiles: ProfileSettings = ProfileSettings()
    refind: RefindSettings = RefindSettings()
    archives: ArchiveSettings = ArchiveSettings()
    export: ExportSettings = ExportSettings()
    report: ReportSettings = ReportSettings()
    alerts: AlertSettings = AlertSettings()
    maintain: MaintainSettings = MaintainSettings()
    engine: EngineSettings = EngineSettings()
    spark: SparkSettings = SparkSettings()
    schedule: ScheduleSettings = ScheduleSettings()
