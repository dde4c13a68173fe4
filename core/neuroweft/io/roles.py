"""The roles that a mapping can give to an axis, a column, an item or a part of a name."""

TRIAL, CHANNEL, TIME, LABEL, IGNORE = "trial", "channel", "time", "label", "ignore"
SPIKE_TIMES, RECORDING, RATE = "spike times", "recording", "sampling rate"
SIGNAL, VALUE, MARKER = "signal", "value", "marker"
CHANNEL_COLUMN, EVENTS, BEHAVIOUR = "channel column", "events", "behaviour"
ROLES = (
    *(TRIAL, CHANNEL, TIME, SPIKE_TIMES, LABEL, RECORDING, SIGNAL, VALUE, MARKER),
    *(CHANNEL_COLUMN, EVENTS, BEHAVIOUR, RATE, IGNORE),
)
