"""The OpenAI Realtime engine, also for Azure and compatible servers."""
