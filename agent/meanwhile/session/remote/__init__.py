"""Remote frontends: the events and a few commands, over a WebSocket on loopback."""
