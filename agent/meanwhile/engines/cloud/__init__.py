"""What the engines share that talk to a speech-to-speech model over a WebSocket."""
