"""The earlier name of `advisor.history.ended`."""

from advisor.history.ended import PastSession as PastSession
