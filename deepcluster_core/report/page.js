// Hovering and choosing. Users' text only ever goes into textContent.
"use strict";
const { members, lists } = JSON.parse(document.getElementById("rows").textContent);
const [map, choice, panel, tooltip] = ["map", "choice", "members", "tooltip"].map((id) => document.getElementById(id));
const dots = map ? [...map.querySelectorAll("circle")] : [];
const REACH = 24; // pixels from the pointer to a dot

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function curve(values) {
  const [svg, line] = ["svg", "polyline"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 -2 300 103");
  line.setAttribute("points", values.map((y, at) => `${(300 * at) / (values.length - 1 || 1)},${99 - y}`).join(" "));
  svg.append(line);
  return svg;
}

function preview(member) {
  const box = element("div", member.picture || member.curve ? "member drawn" : "member");
  if (member.picture) box.append(Object.assign(new Image(), { src: member.picture, alt: member.id }));
  if (member.curve) box.append(curve(member.curve));
  if (member.text) box.append(element("div", "text", member.text));
  if (member.fields) box.append(element("div", "fields", member.fields));
  box.append(element("small", "", `${member.id} · ${member.sure}% sure`));
  return box;
}

function choose(group) {
  choice.value = group;
  for (const dot of dots) dot.classList.toggle("faint", group !== "" && dot.dataset.group !== group);
  list(group || Object.keys(lists)[0]);
}

function list(group) {
  const line = document.querySelector(`.group[data-group="${group}"]`);
  panel.style.setProperty("--own", line.style.getPropertyValue("--own"));
  panel.replaceChildren(element("h3", "", choice.options[Number(group) + 1].textContent));
  if (!lists[group]) panel.append(element("p", "", "It has too few rows to be listed."));
  for (const [title, rows] of Object.entries(lists[group] ?? {})) {
    const box = element("div", "listed");
    box.append(...rows.map((row) => preview(members[row])));
    panel.append(element("h4", "", title), box);
  }
  panel.scrollTop = 0;
}

function dotAt(event) {
  if (event.target.dataset.row) return event.target;
  const matrix = map.getScreenCTM();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(matrix.inverse());
  const distance = (dot) => Math.hypot(dot.cx.baseVal.value - x, dot.cy.baseVal.value - y) * matrix.a;
  const nearest = dots.reduce((best, dot) => (distance(dot) < distance(best) ? dot : best));
  return distance(nearest) <= REACH ? nearest : null;
}

function hover(event) {
  const dot = dotAt(event);
  tooltip.hidden = !dot;
  if (!dot) return;
  const member = members[dot.dataset.row];
  tooltip.style.setProperty("--own", dot.getAttribute("fill"));
  tooltip.replaceChildren(element("b", "", choice.options[member.group + 1].textContent), preview(member));
  const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const fitsBelow = event.clientY + 14 + tooltip.offsetHeight < innerHeight;
  const top = fitsBelow ? event.clientY + 14 : event.clientY - 14 - tooltip.offsetHeight;
  Object.assign(tooltip.style, { left: `${Math.max(8, left)}px`, top: `${Math.max(8, top)}px` });
}

map?.addEventListener("pointermove", hover);
map?.addEventListener("mouseleave", () => (tooltip.hidden = true));
map?.addEventListener("click", (event) => {
  hover(event);
  choose(dotAt(event)?.dataset.group ?? "");
});
addEventListener("touchmove", () => (tooltip.hidden = true), { passive: true });
choice.addEventListener("change", () => choose(choice.value));
for (const line of document.querySelectorAll(".group")) line.addEventListener("click", () => choose(line.dataset.group));
choose("");
