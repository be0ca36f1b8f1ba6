"""Dates and times. Records already spell them one way."""

from gemsql.values.kinds.kind import Kind, share_matching

KIND = Kind("date", share_matching(r"^\d{4}-\d\d-\d\d( \d\d:\d\d.*)?$"), separators=" ")
