"""Pipecat on the local microphone and speaker: python pipecat_agent.py"""

import asyncio
import os
import sys

import work
from loguru import logger
from pipecat.adapters.schemas.direct_function import tool_options
from pipecat.frames.frames import LLMRunFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.realtime import events
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService
from pipecat.transports.local.audio import LocalAudioTransport, LocalAudioTransportParams
from pipecat.workers.runner import WorkerRunner


async def look_up(params: FunctionCallParams, number: int):
    """Look an entry up."""
    await params.result_callback(await work.look_up(number))


@tool_options(cancel_on_interruption=False)
async def research(params: FunctionCallParams, number: int, gate: str):
    """Research an entry."""
    await params.result_callback(await work.research(number, gate))


async def main():
    hearing = events.AudioInput(
        transcription=events.InputAudioTranscription(),
        turn_detection=events.SemanticTurnDetection(),
    )
    settings = OpenAIRealtimeLLMService.Settings(
        system_instruction="You are a voice assistant.",
        session_properties=events.SessionProperties(audio=events.AudioConfiguration(input=hearing)),
    )
    model = OpenAIRealtimeLLMService(
        api_key="none", base_url=os.environ["SERVER_URL"], settings=settings
    )
    card = LocalAudioTransport(
        LocalAudioTransportParams(audio_in_enabled=True, audio_out_enabled=True)
    )
    user, assistant = LLMContextAggregatorPair(LLMContext(tools=[look_up, research]))
    worker = PipelineWorker(
        Pipeline([card.input(), user, model, card.output(), assistant]),
        params=PipelineParams(audio_in_sample_rate=24_000),  # the model's, so none is resampled
    )
    await worker.queue_frames([LLMRunFrame()])
    runner = WorkerRunner()
    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    asyncio.run(main())
