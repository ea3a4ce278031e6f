// Fetches an address, or what a link or button of this name leads to, and puts it in place of the present page.
async ({ url, name, rows }) => {
  let request = {};
  if (name) {
    const control = [...document.querySelectorAll("main a, main button")].find((one) => new RegExp(name).test(one.textContent.trim()));
    if (!control) throw new Error(`${location} has no "${name}"`);
    url = new URL(control.href ?? control.form.getAttribute("action") ?? "", location);
    const fields = control.form && new URLSearchParams(new FormData(control.form, control));
    if (control.form?.method === "post") request = { method: "POST", body: fields };
    else if (fields) url.search = fields;
  }
  const response = await fetch(url, request);
  if (!response.ok) throw new Error(`${url} answers ${response.status}`);
  history.replaceState(null, "", response.url);
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  const links = [...next.querySelectorAll("a[href]")]
    .map((link) => new URL(link.getAttribute("href"), location))
    .filter(({ origin }) => origin === location.origin)
    .map(({ pathname, search }) => pathname + search);
  if (rows) for (const row of next.querySelectorAll(`:is(tbody, .list-group, .api-members) > :nth-child(n + ${rows + 1})`)) row.remove();

  for (const sheet of next.querySelectorAll("link[rel=stylesheet]")) {
    if (document.querySelector(`link[href="${sheet.getAttribute("href")}"]`)) continue;
    await new Promise((loaded) => (document.head.appendChild(sheet).onload = loaded));
  }
  document.title = next.title;
  document.body.replaceChildren(...next.body.childNodes);
  return [response.url, links];
}
