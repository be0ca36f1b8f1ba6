"""Plain numbers, which can be near each other: amounts, counts, years, coordinates."""

from gemsql.values.kinds.kind import Kind, share_matching

KIND = Kind("number", share_matching(r"^\W{0,3}\d[\d.,]*([ ,;]+-?\d[\d.,]*)?\W{0,3}$"))
