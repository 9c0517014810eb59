// Draws the page's timeline from `run`. A canvas stays quick with any number of tasks, and never reads a name as markup.
const LABELS = 150, AXIS = 22, ROW = 44, BAR = 26, ARROW_GAP = 14;
const PALETTE = ["#2f6fd0", "#c2570c", "#17876d", "#8a4fc9", "#c13b6b", "#7d7a12", "#12809e"], OTHER = "#727d8c";

const canvas = document.getElementById("timeline"), pen = canvas.getContext("2d");
const tip = document.getElementById("tip"), search = document.getElementById("find");
const nodes = (run.nodes ?? []).map(([name, op, kernel, kind]) => ({ name, op, kernel, kind }));
const spans = run.spans.map(([lane, node, start, end, flops, copied]) => ({ lane, node: nodes[node], start, end, flops, copied }));
const lanes = run.lanes ?? [];
const length = run.arrows.reduce((latest, arrow) => Math.max(latest, arrow[3]), spans.reduce((latest, s) => Math.max(latest, s.end), 1));
let from = 0, to = length;

const width = () => canvas.clientWidth - LABELS - 8;
const xOf = (time) => LABELS + ((time - from) / (to - from)) * width();
const timeAt = (x) => from + ((x - LABELS) / width()) * (to - from);
const middleOf = (lane) => AXIS + (lane + 0.5) * ROW;
const themed = (name) => getComputedStyle(canvas).getPropertyValue(name);
const duration = (us, digits = 3) => (us >= 1000 ? `${+(us / 1000).toPrecision(digits)} ms` : `${+us.toPrecision(digits)} µs`);

// The kernels that take the most time get a colour each.
const colours = (() => {
  const times = new Map();
  for (const s of spans) times.set(s.node.kernel, (times.get(s.node.kernel) ?? 0) + s.end - s.start);
  const slowest = [...times].sort((a, b) => b[1] - a[1]).slice(0, PALETTE.length);
  return new Map(slowest.map(([kernel], i) => [kernel, PALETTE[i]]));
})();

function drawLegend() {
  for (const [kernel, colour] of [...colours, ["other", OTHER]]) {
    const key = document.createElement("span");
    key.textContent = kernel;
    key.style.borderColor = colour;
    document.getElementById("legend").append(key, " ");
  }
}

function drawLanes() {
  lanes.forEach((name, lane) => {
    pen.fillStyle = themed("--band");
    pen.fillRect(0, middleOf(lane) - ROW / 2 + 1, canvas.clientWidth, ROW - 2);
    pen.fillStyle = themed("--ink");
    pen.fillText(fitted(name, LABELS - 16), 8, middleOf(lane));
  });
}

// The end of a name says more than its start.
function fitted(name, room) {
  let kept = Math.min(name.length, Math.floor(room / 4));
  const shown = () => (kept < name.length ? "…" + name.slice(name.length - kept) : name);
  while (kept > 0 && pen.measureText(shown()).width > room) kept--;
  return shown();
}

function drawAxis() {
  const least = ((to - from) * 90) / width(), power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
  for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
    const x = xOf(tick * step);
    pen.fillStyle = themed("--line");
    pen.fillRect(x, 4, 1, canvas.clientHeight);
    pen.fillStyle = themed("--faint");
    pen.fillText(duration(tick * step, 9), x + 4, AXIS / 2);
  }
}

function drawSpans() {
  const wanted = search.value.toLowerCase();
  for (const node of nodes) node.found = [node.name, node.op, node.kernel].some((text) => text.toLowerCase().includes(wanted));
  for (const found of [false, true]) {
    pen.globalAlpha = found ? 1 : 0.15;
    const painted = lanes.map(() => 0);
    for (const s of spans) {
      if (s.end < from || s.start > to || s.node.found !== found) continue;
      const left = Math.max(xOf(s.start), LABELS), wide = Math.min(xOf(s.end), canvas.clientWidth) - left;
      if (left + wide < painted[s.lane]) continue; // its pixel has a task already
      painted[s.lane] = left + Math.max(wide, 1);
      pen.fillStyle = colours.get(s.node.kernel) ?? OTHER;
      pen.fillRect(left, middleOf(s.lane) - BAR / 2, wide > 4 ? wide - 1 : Math.max(wide, 1), BAR);
      if (wide > 44) {
        pen.fillStyle = "#fff";
        pen.fillText(fitted(s.node.name, wide - 10), left + 4, middleOf(s.lane));
      }
    }
  }
}

function drawArrows() {
  pen.strokeStyle = pen.fillStyle = themed("--ink");
  pen.globalAlpha = 0.7;
  const lastDrawn = new Map();
  for (const [source, sent, target, received] of run.arrows) {
    const route = source * lanes.length + target, x0 = xOf(sent), x1 = xOf(received);
    if (received < from || sent > to || x1 - (lastDrawn.get(route) ?? -Infinity) < ARROW_GAP) continue;
    lastDrawn.set(route, x1);
    const edge = (Math.sign(target - source) * BAR) / 2, y0 = middleOf(source) + edge, y1 = middleOf(target) - edge;
    const angle = Math.atan2(y1 - y0, x1 - x0);
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(x1, y1);
    for (const turn of [-0.45, 0.45]) pen.lineTo(x1 - 7 * Math.cos(angle + turn), y1 - 7 * Math.sin(angle + turn));
    pen.fill();
  }
}

function draw() {
  canvas.style.height = `${AXIS + lanes.length * ROW}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio; // which also resets the pen
  canvas.height = canvas.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  drawLanes();
  pen.rect(LABELS, 0, canvas.clientWidth, canvas.clientHeight);
  pen.clip();
  drawAxis();
  drawSpans();
  drawArrows();
}

function show(start, extent) {
  extent = Math.min(Math.max(extent, 0.5), length);
  from = Math.min(Math.max(start, 0), length - extent);
  to = from + extent;
  draw();
}

function zoom(factor, around = (from + to) / 2) {
  factor = Math.max(factor, 0.5 / (to - from));
  show(around - (around - from) * factor, (to - from) * factor);
}

function spanAt({ offsetX, offsetY }) {
  const lane = Math.floor((offsetY - AXIS) / ROW), time = timeAt(offsetX), slack = (2 * (to - from)) / width();
  const within = (margin) => spans.find((s) => s.lane === lane && s.start - margin <= time && time <= s.end + margin);
  return offsetX < LABELS ? undefined : (within(0) ?? within(slack));
}

function explain(event) {
  const s = spanAt(event);
  tip.hidden = !s;
  if (!s) return;
  const took = s.end - s.start, facts = [duration(took)];
  if (s.flops && took) facts.push(`${+(s.flops / took / 1000).toPrecision(3)} GFLOP/s`);
  if (s.copied) facts.push(`${s.copied.toLocaleString()} bytes copied`);
  tip.textContent = `${s.node.name}\n${s.node.op}, run as ${s.node.kernel} (${s.node.kind})\n${facts.join(" · ")}`;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

function reveal(name) {
  const own = spans.filter((s) => s.node.name === name);
  if (own.length === 0) return;
  const longest = own.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a)), took = longest.end - longest.start;
  search.value = name;
  show(longest.start - 2 * took, 5 * took);
  canvas.scrollIntoView({ block: "nearest" });
}

canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
canvas.onpointermove = (event) => (event.buttons ? show(timeAt(LABELS - event.movementX), to - from) : explain(event));
canvas.onpointerleave = () => (tip.hidden = true);
canvas.ondblclick = (event) => zoom(1 / 4, timeAt(event.offsetX));
canvas.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(Math.exp(event.deltaY / 200), timeAt(event.offsetX));
};
document.getElementById("zoom-in").onclick = () => zoom(1 / 2);
document.getElementById("zoom-out").onclick = () => zoom(2);
document.getElementById("whole").onclick = () => {
  search.value = "";
  show(0, length);
};
for (const button of document.querySelectorAll(".node")) button.onclick = () => reveal(button.textContent);
search.oninput = onresize = draw;
drawLegend();
draw();
