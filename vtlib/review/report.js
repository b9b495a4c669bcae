// The player of report.html.jinja. Labels reach the page only as text.
const COLOURS = ["#56b4e9", "#ff8c2a", "#00d49a"];
const $ = (id) => document.getElementById(id);
const loaded = new Map();
let shown, timer;

async function image(source) {
  const picture = new Image();
  await new Promise((resolve) => Object.assign(picture, { onload: resolve, src: source }));
  return picture;
}

async function unpack(number) {
  const element = $("data" + number), data = JSON.parse(element.textContent);
  data.name = element.dataset.name;
  data.heatmap = await image(data.heatmap);
  data.sheets = await Promise.all(data.sheets.map(image));
  const bytes = Uint8Array.from(atob(data.outlines), (letter) => letter.charCodeAt(0));
  data.outlines = [];
  for (let at = 0; at < bytes.length; at += 1 + 2 * bytes[at])
    data.outlines.push(bytes.subarray(at + 1, at + 1 + 2 * bytes[at]));
  return data;
}

function load(number) {
  if (!loaded.has(number)) loaded.set(number, unpack(number));
  return loaded.get(number);
}

function drawFrame(canvas, data, row, width) {
  const [w, h] = data.size, place = row % SHEET ** 2, pen = canvas.getContext("2d");
  Object.assign(canvas, { width, height: Math.round((width * h) / w) });
  const corner = [(place % SHEET) * w, Math.floor(place / SHEET) * h];
  pen.drawImage(data.sheets[Math.floor(row / SHEET ** 2)], ...corner, w, h, 0, 0, width, canvas.height);
  pen.lineWidth = width / 250;
  COLOURS.forEach((colour, region) => {
    const points = data.outlines[3 * row + region];
    pen.beginPath();
    for (let i = 0; i < points.length; i += 2)
      pen.lineTo(((points[i] + 0.5) * width) / STEPS, ((points[i + 1] + 0.5) * canvas.height) / STEPS);
    pen.closePath();
    pen.strokeStyle = colour;
    pen.stroke();
  });
}

function drawHeatmap(data, row) {
  const { width, height } = $("heatmap"), pen = $("heatmap").getContext("2d"), step = width / data.frames.length;
  pen.clearRect(0, 0, width, height);
  pen.imageSmoothingEnabled = step < 3;
  pen.drawImage(data.heatmap, 0, 20, width, height - 20);
  pen.fillStyle = "#b2182b";
  data.quality.forEach((flags, i) => flags && pen.fillRect(i * step, 0, Math.max(step, 3), 16));
  pen.fillStyle = "#ff3d9a";
  pen.fillRect((row + 0.5) * step - 1.5, 0, 3, height);
}

function show(row) {
  const data = shown, time = data.times[row];
  $("slider").value = row;
  drawFrame($("picture"), data, row, 760);
  drawHeatmap(data, row);
  const token = data.tokens.findLast(([start]) => start <= time + 5e-5);
  $("labels").textContent = token && time < token[1] ? token.slice(2).filter(Boolean).join(" in ") : "";
  $("clock").textContent = `frame ${data.frames[row]}, ${time.toFixed(2)} s`;
  $("flags").textContent = Object.keys(data.flags).filter((bit) => data.quality[row] & bit).map((bit) => data.flags[bit]).join(", ");
  $("gaps").textContent = "Gaps in mm: " + Object.entries(data.gaps).map(([site, mm]) => `${site} ${mm[row] ?? "unknown"}`).join(", ");
}

function pause() {
  timer = clearInterval(timer);
  $("play").textContent = "Play";
}

function play() {
  const from = +$("slider").value % (shown.frames.length - 1) || 0, began = performance.now();
  $("play").textContent = "Pause";
  timer = setInterval(() => {
    const row = shown.times.findLastIndex((time) => time <= shown.times[from] + (performance.now() - began) / 1000);
    show(row);
    if (row === shown.frames.length - 1) pause();
  }, 20);
}

async function select(number, frame) {
  pause();
  shown = await load(number);
  $("slider").max = shown.frames.length - 1;
  if ($("name")) $("name").textContent = shown.name;
  show(shown.frames.indexOf(frame));
}

$("slider").oninput = () => (pause(), show(+$("slider").value));
$("play").onclick = () => (timer ? pause() : play());
$("heatmap").onclick = (click) => {
  pause();
  show(Math.min(Math.floor((click.offsetX / click.target.clientWidth) * shown.frames.length), shown.frames.length - 1));
};
const buttons = [...document.querySelectorAll("[data-player]")];
for (const button of buttons) {
  const number = +button.dataset.player, frame = +button.dataset.frame, canvas = button.querySelector("canvas");
  button.onclick = () => select(number, frame).then(() => $("name").scrollIntoView({ behavior: "smooth" }));
  if (canvas) load(number).then((data) => drawFrame(canvas, data, data.frames.indexOf(frame), 300));
}
select(+(buttons[0]?.dataset.player ?? 0), +(buttons[0]?.dataset.frame ?? 0));
