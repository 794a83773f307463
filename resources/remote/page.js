// An example frontend: a fold over Meanwhile's events, and five commands.
// All text goes in through textContent, so nothing that a tool returns can become markup.

import { render } from "./markdown.js";

const ITEMS_KEPT = 100;
const STEPS_KEPT = 20;
const REPLIES_KEPT = 6;
const MAX_COMMAND_CHARACTERS = 65536;
const MAX_TYPED = 50000;
const STATUSES = { running: "Running", done: "Done", error: "Failed", cancelled: "Cancelled" };
const WAITS = {
  approval: "Waiting for approval",
  question: "Waiting for your answer",
  paused: "Paused",
  time: "Waiting for its time",
};

const $ = (id) => document.getElementById(id);
const child = (parent, key) => [...parent.children].find((each) => each.dataset.key === key);
const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

let socket;

const findCall = (id) => $("calls").querySelector(`.call[data-key="${CSS.escape(id)}"]`);

// Writes `text` into the child that has this key, or into a new last child.
function write(parent, tag, key, text) {
  const item = (key && child(parent, key)) || parent.appendChild(document.createElement(tag));
  item.dataset.key = key;
  item.textContent = text;
  return item;
}

function trim(list, limit) {
  while (list.children.length > limit) list.firstElementChild.remove();
}

function showState(state) {
  $("state").textContent = capitalised(state);
  $("state").dataset.status = state;
}

function showProblem(source, message) {
  if (message) write($("problems"), "p", source, message);
  else child($("problems"), source)?.remove();
}

function showTurn(speaker, key, text) {
  const turn = write($("turns"), "li", key, text);
  turn.className = speaker;
  if (!text) turn.remove();
  trim($("turns"), ITEMS_KEPT);
}

function startCall({ call_id, name, arguments: values, parent_id, undoes }) {
  const card = $("call").content.firstElementChild.cloneNode(true);
  card.dataset.key = call_id;
  card.querySelector("h3").textContent = name;
  card.querySelector(".arguments").textContent = Object.entries(values)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
    .join(", ");
  card.querySelector("button").onclick = () => send({ type: "cancel", call_id });
  card.querySelector(".undo").onclick = () => send({ type: "undo", call_id });
  card.dataset.undoes = undoes ?? "";
  const job = parent_id && findCall(parent_id);
  if (job) job.querySelector(".steps").append(card);
  else $("calls").prepend(card);
  updateCall({ call_id, status: "running", message: "", progress: null });
}

// A button for each choice, or a box for any words.
function showQuestion(form, update_id, choices) {
  const answer = (text) => send({ type: "answer", update_id, text });
  const buttons = (choices.length ? choices : ["Answer"]).map((textContent) =>
    Object.assign(document.createElement("button"), { textContent }),
  );
  const box = Object.assign(document.createElement("input"), { ariaLabel: "Answer", required: true });
  form.replaceChildren(...(choices.length ? [] : [box]), ...buttons);
  form.onsubmit = (event) => {
    event.preventDefault();
    answer(choices.length ? event.submitter.textContent : box.value);
  };
}

function updateCall({ id, call_id, status, message, progress, reason, choices, undoable, ...more }) {
  const card = findCall(call_id);
  if (!card) return;
  const ended = status !== "running" && status !== "waiting";
  const badge = card.querySelector(".badge");
  // What a wait said is stale once the wait is over.
  const replaces = message || status !== "running" || badge.dataset.status === "waiting";
  badge.dataset.status = status;
  badge.textContent = STATUSES[status] ?? WAITS[reason] ?? "Waiting";
  const isRaw = more.show && status === "done";
  if (replaces) card.querySelector(".message").textContent = more.say || (isRaw ? "" : message);
  if (more.show) card.querySelector(".shown").replaceChildren(...render(more.show));
  card.querySelector(".approval").hidden = reason !== "approval";
  const form = card.querySelector(".answers");
  form.hidden = reason !== "question";
  if (form.hidden) form.replaceChildren();
  else showQuestion(form, id, choices);
  if (progress !== null) card.querySelector("progress").value = progress;
  card.querySelector(".undo").hidden = !undoable;
  const undone = card.dataset.undoes && findCall(card.dataset.undoes);
  if (undone) undone.querySelector(".undo").hidden = !ended || status === "done";
  if (undone && status === "done") undone.querySelector(".badge").textContent = "Undone";
  if (!ended) return;
  const list = card.parentElement;
  const earlier = list.querySelectorAll(":scope > .ended");
  card.classList.add("ended");
  if (list === $("calls")) {
    // Running calls stay on top, and the call that ended last comes next.
    list.insertBefore(card, earlier[0] ?? null);
    earlier[ITEMS_KEPT - 1]?.remove();
  } else if (earlier.length >= STEPS_KEPT) earlier[0].remove();
}

function showScript({ call_id, code }) {
  const script = findCall(call_id)?.querySelector(".script");
  if (script) script.textContent = code;
}

function showUpcoming({ items }) {
  const rows = items.map(({ id, label, due, every, error, paused_with }) => {
    const item = $("upcoming-item").content.firstElementChild.cloneNode(true);
    item.querySelector(".label").textContent = error ? `${label}: ${error}` : label;
    if (every) item.querySelector("time").textContent = `every ${every} s`;
    else if (due == null) item.querySelector("time").textContent = `paused, ${clock(paused_with)}`;
    else item.querySelector("time").dataset.due = due;
    item.querySelector("button").onclick = () => send({ type: "cancel", call_id: id });
    return item;
  });
  $("upcoming").replaceChildren(...rows);
  countDown();
}

function clock(seconds) {
  const left = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
}

function countDown() {
  for (const time of $("upcoming").querySelectorAll("[data-due]")) {
    const due = new Date(time.dataset.due * 1000);
    const left = (due - Date.now()) / 1000;
    time.textContent = left < 3600 ? clock(left) : due.toLocaleString();
  }
}

function updateReply({ speech_id, call_ids, kind, status, text, reason }) {
  for (const call_id of call_ids) {
    const replies = findCall(call_id)?.querySelector(".replies");
    if (!replies) continue;
    const label = `${capitalised(kind)} reply ${status}${reason ? ` (${reason})` : ""}`;
    write(replies, "li", speech_id, text ? `${label}: “${text}”` : label);
    trim(replies, REPLIES_KEPT);
  }
}

const HANDLERS = {
  tool_execution_updated: ({ update }) => HANDLERS[update.type]?.(update),
  tool_call_started: startCall,
  tool_call_updated: updateCall,
  tool_reply_updated: updateReply,
  script_written: showScript,
  upcoming_changed: showUpcoming,
  state_changed: ({ state }) => showState(state),
  user_speaking: ({ text }) => showTurn("user", "caption", text),
  user_said: ({ text }) => showTurn("user", "", text),
  assistant_speaking: ({ speech_id, text }) => showTurn("assistant", speech_id, text),
  assistant_said: ({ speech_id, text, interrupted }) =>
    showTurn("assistant", speech_id, text && interrupted ? `${text} …` : text),
  problem: ({ source, message }) => showProblem(source, message),
  problem_solved: ({ source }) => showProblem(source, null),
};

// Returns whether the command went out.
function send(command) {
  const frame = JSON.stringify(command);
  const tooLong = frame.length > MAX_COMMAND_CHARACTERS;
  showProblem("remote_command", tooLong && "That message is too long. Shorten it.");
  if (tooLong || socket?.readyState !== WebSocket.OPEN) return false;
  socket.send(frame);
  return true;
}

function setOnline(online) {
  showState(online ? "connected" : "offline");
  $("say").disabled = $("stop").disabled = !online;
  $("calls").classList.toggle("stale", !online);
  for (const button of $("calls").querySelectorAll("button")) button.disabled = !online;
}

// A browser does not say why a WebSocket was refused, but a plain request does.
async function explainClosing(url) {
  const response = await fetch(url).catch(() => null);
  showProblem(
    "page",
    response?.status === 401
      ? "The token is missing or wrong. Open the full address that Meanwhile gave you."
      : "Meanwhile is not answering. Trying again…",
  );
}

function connect(wait = 250) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
  const address = `${location.host}/events?token=${encodeURIComponent(token)}`;
  socket = new WebSocket(`ws://${address}`);
  socket.onopen = () => {
    wait = 250;
    // The current state comes first, so every connection starts from an empty page.
    for (const id of ["turns", "calls", "upcoming", "problems"]) $(id).replaceChildren();
    setOnline(true);
  };
  socket.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    const turns = $("turns");
    const following = turns.scrollHeight - turns.scrollTop - turns.clientHeight < 40;
    HANDLERS[event.type]?.(event);
    if (following) turns.scrollTop = turns.scrollHeight;
  };
  socket.onclose = async () => {
    setOnline(false);
    await explainClosing(`http://${address}`);
    setTimeout(connect, wait, Math.min(wait * 2, 3000));
  };
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  const text = $("text").value.trim();
  // A text that is refused as too long stays, to be shortened.
  if (text && send({ type: "say", text }) && [...text].length <= MAX_TYPED) $("text").value = "";
};
$("stop").onclick = () => send({ type: "stop" });
setInterval(countDown, 500);
connect();
