"""Stand-ins for Ollama and llama.cpp, modelled on the answers of Ollama 0.24 and build 9222."""

import json

from tests.fakes.chat_server import ChatServer


class Ollama(ChatServer):
    """A reply is scripted as text, and as (name, arguments) for a call."""

    def __init__(self):
        super().__init__(["chat-model:latest"])
        self.trained_context, self.parameters = 131_072, ""
        self.capabilities = ["completion", "tools"]
        self.loaded_context = None
        self.loads = self.cuts = self.renewals = 0

    def own_answer(self, path, request):
        if request and request["model"].removesuffix(":latest") + ":latest" not in self.models:
            return 404, {"error": f"model '{request['model']}' not found"}
        if path == "/api/show":
            about = {"general.architecture": "llama", "llama.context_length": self.trained_context}
            shown = {"capabilities": self.capabilities, "parameters": self.parameters}
            return 200, {"modelfile": "FROM x", "template": "", "model_info": about, **shown}
        if path == "/api/ps":
            loaded = {"name": self.models[0], "context_length": self.loaded_context}
            return 200, {"models": [loaded] if self.loaded_context else []}
        return self._chat(request) if path == "/api/chat" else None

    def _chat(self, request):
        options, messages = request.get("options", {}), request.get("messages", [])
        tools = request.get("tools") or []
        if fault := self._fault(messages, tools):
            return 400, {"error": fault}
        context = min(options.get("num_ctx", 4096), self.trained_context)
        self.loads += context != self.loaded_context
        self.loaded_context = context
        if not messages:
            self.renewals += 1
            return 200, {"done": True, "done_reason": "load"}
        if len(json.dumps([messages, tools])) / 3.5 > context:
            if request.get("truncate") is False:
                return 400, {"error": "the input length exceeds the context length"}
            self.cuts += 1
        self.requests.append(request)
        is_scripted = self._replies and options.get("num_predict") != 1
        events = [_event(part) for part in (self._replies.popleft() if is_scripted else ["OK."])]
        events.append(_event("") | {"done": True, "done_reason": "stop"})
        return [f"{json.dumps(event)}\n".encode() for event in events]

    def _fault(self, messages, tools):
        calls = [call for message in messages for call in message.get("tool_calls", [])]
        if not all(isinstance(call["function"]["arguments"], dict) for call in calls):
            return "Value looks like object, but can't find closing '}' symbol"
        schemas = [tool["function"]["parameters"].get("properties", {}) for tool in tools]
        if not all(isinstance(each, dict) for schema in schemas for each in schema.values()):
            return "json: cannot unmarshal bool into Go struct field"
        if tools and "tools" not in self.capabilities:
            return f"{self.models[0]} does not support tools"
        return None


def _event(part):
    message = {"role": "assistant", "content": part}
    if isinstance(part, tuple):
        function = {"index": 0, "name": part[0], "arguments": part[1]}
        message |= {"content": "", "tool_calls": [{"id": f"call_{id(part)}", "function": function}]}
    return {"message": message, "done": False}


class LlamaCpp(ChatServer):
    """`can` is what it has found out about the model's chat template."""

    def __init__(self, **can):
        super().__init__()
        self.can = {"supports_tools": True, "supports_tool_calls": True} | can
        self.is_loading = False

    def own_answer(self, path, request):
        if self.is_loading:
            return 503, {"error": {"message": "Loading model", "type": "unavailable_error"}}
        if path == "/props":
            return 200, {"default_generation_settings": {}, "chat_template_caps": self.can}
        return None
