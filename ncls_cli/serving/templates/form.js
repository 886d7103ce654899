// Sends the form without leaving it, so that the text and the chosen files outlast an error.
const form = document.querySelector("form");
const button = form.querySelector("button");
const [progress, problem, save, digest, key] = ["status", "problem", "save", "digest", "key"].map(
  (id) => document.getElementById(id),
);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const started = Date.now();
  const showTime = () => {
    progress.textContent = `Working 正在处理… ${Math.round((Date.now() - started) / 1000)} s`;
  };
  const clock = setInterval(showTime, 1000);
  showTime();
  problem.textContent = "";
  button.disabled = save.hidden = true;
  digest.replaceChildren();
  try {
    show(await send());
  } catch (error) {
    problem.textContent = `That did not work 未能完成: ${error.message}`;
  } finally {
    clearInterval(clock);
    progress.textContent = "";
    button.disabled = false;
  }
});

async function send() {
  const headers = key ? { authorization: `Bearer ${key.value}` } : {};
  const body = new FormData(form);
  const reply = await fetch(form.action, { method: "POST", body, headers }).catch(() => {
    throw new Error("the server cannot be reached, or a file cannot be opened");
  });
  const text = await reply.text();
  if (reply.ok) return text;
  if (reply.headers.get("content-type") === "application/json") {
    throw new Error(JSON.parse(text).error);
  }
  throw new Error(parse(text).getElementById("problem")?.textContent ?? `status ${reply.status}`);
}

function show(html) {
  const page = parse(html);
  digest.lang = page.documentElement.lang;
  digest.replaceChildren(page.querySelector(".page"));
  URL.revokeObjectURL(save.href);
  save.href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  save.hidden = false;
  save.scrollIntoView({ behavior: "smooth" });
}

function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}
