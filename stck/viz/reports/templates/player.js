"use strict";
const { clips, isRealTime } = JSON.parse(document.getElementById("clips").textContent);
const USUAL_SECONDS = 6;

function element(name, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

function placesIn(frame) {
  const places = new Map();
  for (let i = 0; i < frame.length; i += 3) places.set(frame[i], [frame[i + 1], frame[i + 2]]);
  return places;
}

// An object glides between two frames that both have it, and otherwise stays in the nearer one.
function dotsAt(clip, time) {
  const found = clip.times.findIndex((t) => t >= time);
  const after = found < 0 ? clip.times.length - 1 : found, before = Math.max(after - 1, 0);
  const span = clip.times[after] - clip.times[before];
  const share = span > 0 ? Math.min((time - clip.times[before]) / span, 1) : 1;
  const from = placesIn(clip.frames[before]), to = placesIn(clip.frames[after]);
  const dots = [...(share < 0.5 ? from : to)].map(([object, place]) => {
    const [a, b] = [from.get(object) ?? place, to.get(object) ?? place], kind = clip.kinds[object];
    const [cx, cy] = a.map((start, axis) => start + share * (b[axis] - start));
    return element("circle", { cx, cy, r: kind === "ball" ? 10 : 15, class: kind });
  });
  return dots.sort((a, b) => a.classList.contains("ball") - b.classList.contains("ball"));
}

function setUp(card) {
  const tracks = card.querySelectorAll(".track"), button = card.querySelector(".play");
  const slider = card.querySelector("input"), output = card.querySelector("output");
  let shown = [], duration = 0, share = 0, request = null;

  function show(newShare) {
    share = newShare;
    slider.value = share * slider.max;
    output.textContent = isRealTime ? `${(share * duration).toFixed(1)} s` : `${Math.round(100 * share)}%`;
    shown.forEach((clip, i) => tracks[i].querySelector(".dots").replaceChildren(...dotsAt(clip, share * duration)));
  }

  function pause() {
    cancelAnimationFrame(request);
    request = null;
    button.textContent = "Play";
  }

  function play() {
    const length = 1000 * ((isRealTime && duration) || USUAL_SECONDS);
    const start = performance.now() - (share < 1 ? share : 0) * length;
    button.textContent = "Pause";
    (function step() {
      show(Math.min((performance.now() - start) / length, 1));
      if (share < 1) request = requestAnimationFrame(step);
      else pause();
    })();
  }

  function load(numbers) {
    pause();
    shown = numbers.map((number) => clips[number]);
    duration = Math.max(...shown.map((clip) => clip.times.at(-1)));
    shown.forEach((clip, i) => {
      const lines = clip.path.split("M").slice(1).map((line) => element("path", { d: `M${line}` }));
      tracks[i].querySelector(".lines").replaceChildren(...lines);
    });
    card.classList.add("is-playable");
    show(0);
  }

  button.addEventListener("click", () => (request === null ? play() : pause()));
  slider.addEventListener("input", () => { pause(); show(slider.value / slider.max); });
  card.addEventListener("click", ({ target }) => {
    if (target.dataset.clip === undefined) return;
    load([target.dataset.clip]);
    card.querySelector(".caption").textContent = `Showing: ${target.title}`;
    card.querySelector(".is-shown")?.classList.remove("is-shown");
    target.closest("tr").classList.add("is-shown");
    card.querySelector(".scene").scrollIntoView({ block: "nearest" });
    play();
  });
  if (card.dataset.clips) load(card.dataset.clips.split(" "));
}

document.querySelectorAll(".card").forEach(setUp);
