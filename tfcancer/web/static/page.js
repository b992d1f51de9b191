// Sends the form without leaving the page, so that what was typed and chosen is still there after an error.

const form = document.querySelector("form");
const byId = id => document.getElementById(id);
let files = [];
let tumours = [];
// The request in flight. A newer one, or a new case, takes its place, so that no report is of another case.
let pending = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setFiles(chosen) {
  files = chosen;
  byId("chosen").replaceChildren(...files.map(file => {
    const remove = element("button", {type: "button", ariaLabel: `Remove ${file.name}`}, "Remove");
    remove.addEventListener("click", () => {
      setFiles(files.filter(other => other !== file));
      byId("files").focus();
    });
    return element("li", {}, file.name, remove);
  }));
  markChanged();
}

// A file that is chosen again, perhaps after it was mended, takes the place of the earlier one.
function addFiles(added) {
  const names = new Set([...added].map(file => file.name));
  setFiles([...files.filter(file => !names.has(file.name)), ...added]);
}

function markChanged() {
  byId("stale").hidden = false;
  // The example would replace what the user has entered.
  byId("example").hidden = true;
}

function clearErrors() {
  for (const message of form.querySelectorAll("[role=alert]")) message.textContent = "";
  for (const control of form.elements) control.removeAttribute("aria-invalid");
}

function clearResults() {
  tumours = [];
  showReport("");
  for (const id of ["understood", "notices", "shown", "status"]) byId(id).replaceChildren();
  byId("results").hidden = true;
  byId("welcome").hidden = false;
}

function showError({error, field}) {
  clearResults();
  const control = field && form.elements[field];
  const message = byId(`${control ? field : "form"}-error`);
  message.textContent = error;
  if (control) {
    control.closest("details")?.setAttribute("open", "");
    control.setAttribute("aria-invalid", "true");
    control.focus();
  }
  message.scrollIntoView({block: "nearest"});
}

function showResults(results) {
  tumours = results.tumours;
  byId("notices").replaceChildren(...results.notices.map(notice => element("li", {}, notice)));
  byId("shown").replaceChildren(...tumours.map(one => new Option(`${one.sample}: ${one.prediction}`)));
  byId("shown").labels[0].textContent = `${tumours.length} tumours were found`;
  byId("several").hidden = tumours.length === 1;
  // Callers name one tumour differently, so each of its files may be taken for a tumour of its own.
  byId("join").hidden = tumours.length > files.length + Boolean(form.elements.alterations.value.trim());
  byId("welcome").hidden = true;
  byId("results").hidden = false;
  showTumour();
  byId("results").focus({preventScroll: true});
}

function showTumour() {
  const tumour = tumours[byId("shown").selectedIndex];
  // The server's templates have escaped every value in these.
  byId("understood").innerHTML = tumour.understood;
  showReport(tumour.report);
}

async function ask(signal) {
  const body = new FormData(form);
  for (const file of files) body.append("files", file);
  const mostMb = Number(form.dataset.mostMb);
  if (files.reduce((sum, file) => sum + file.size, 0) > mostMb * 1e6) {
    return {field: "files", error: `The files have more than ${mostMb} MB together, which is the limit here. Gzip them.`};
  }
  for (const file of files) {
    // A browser sends neither a folder nor a file that has changed since it was chosen.
    if (await file.slice(0, 1).arrayBuffer().then(() => false, () => true)) {
      return {field: "files", error: `${file.name} is a folder, or has changed since it was chosen. Remove it, or choose it again.`};
    }
  }
  try {
    const response = await fetch("/results", {method: "POST", body, signal});
    return {...await response.json(), field: response.headers.get("Form-Field")};
  } catch {
    return {error: "The server gave no answer. Check that `tfcancer serve` is still running, and try again."};
  }
}

function setPending(request) {
  pending?.abort();
  pending = request;
  document.body.classList.toggle("working", Boolean(request));
  form.querySelector("[type=submit]").textContent = request ? "Working…" : "Predict the type";
}

form.addEventListener("submit", async event => {
  event.preventDefault();
  const request = new AbortController();
  setPending(request);
  clearErrors();
  byId("stale").hidden = true;
  byId("status").textContent = "Working…";
  const answer = await ask(request.signal);
  if (request !== pending) return;
  setPending(null);
  if (answer.error) showError(answer);
  else showResults(answer);
});

form.addEventListener("reset", () => {
  setPending(null);
  setFiles([]);
  clearErrors();
  clearResults();
  byId("example").hidden = false;
  form.elements.alterations.focus();
});

form.addEventListener("input", markChanged);
form.addEventListener("keydown", event => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  }
});

byId("files").addEventListener("change", ({target}) => {
  addFiles(target.files);
  target.value = "";
});

// Files may be dropped anywhere, the report included. The browser would otherwise leave the page to open them.
function acceptDrops(target) {
  const hasFiles = event => event.dataTransfer.types.includes("Files") && event.target !== form.elements.panel;
  target.addEventListener("dragover", event => {
    if (hasFiles(event)) event.preventDefault();
    document.body.classList.toggle("dragging", hasFiles(event));
  });
  target.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  target.addEventListener("drop", event => {
    document.body.classList.remove("dragging");
    if (!hasFiles(event)) return;
    event.preventDefault();
    addFiles(event.dataTransfer.files);
  });
}
acceptDrops(document);

// The frame is as tall as its report, so that the page has one scroll bar.
function fitFrame() {
  const frame = byId("report");
  const height = frame.contentDocument.documentElement?.getBoundingClientRect().height ?? 0;
  frame.style.height = `${Math.ceil(height) + 1}px`;
}
addEventListener("resize", fitFrame);

// Each report gets a new frame. A reused one would have a history, and Back would bring up another case's report.
function showReport(srcdoc) {
  const frame = Object.assign(byId("report").cloneNode(), {srcdoc});
  if (srcdoc) frame.addEventListener("load", () => reportLoaded(frame.contentDocument));
  byId("report").replaceWith(frame);
}

function reportLoaded(report) {
  acceptDrops(report);
  report.addEventListener("toggle", fitFrame, {capture: true});
  fitFrame();
  byId("status").textContent = report.querySelector("h1")?.textContent ?? "";
  // In one column the results lie below the form, and would go unseen.
  const {top} = byId("results").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 3) byId("results").scrollIntoView();
}

byId("shown").addEventListener("change", showTumour);
byId("print").addEventListener("click", () => byId("report").contentWindow.print());

byId("save").addEventListener("click", () => {
  const {sample, report} = tumours[byId("shown").selectedIndex];
  const href = URL.createObjectURL(new Blob([report], {type: "text/html"}));
  element("a", {href, download: `${sample}.html`}).click();
  URL.revokeObjectURL(href);
});

byId("join").addEventListener("click", () => {
  form.elements.as_sample.value = tumours[0].sample;
  // The name would join the next case's files too, so it must be seen.
  form.elements.as_sample.closest("details").open = true;
  form.requestSubmit();
});

byId("example").addEventListener("click", ({target}) => {
  form.reset();
  form.elements.alterations.value = target.dataset.alterations;
  form.requestSubmit();
});
