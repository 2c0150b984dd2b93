"""The stuck detector, live and in batch."""

from dissensus.monitor.alarms import Alarm
from dissensus.monitor.live import Monitor, Observation
from dissensus.monitor.profiles import Profile

__all__ = ["Alarm", "Monitor", "Observation", "Profile"]
