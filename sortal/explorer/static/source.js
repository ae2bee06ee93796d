// Where the data come from: this document, if it was exported, or else the server.

const embedded = JSON.parse(byId("data").textContent);

async function request(address, options) {
  const response = await fetch(address, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is `sortal serve` running?");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

function fileSource() {
  const concepts = new Map(embedded.concept);
  const exceptions = new Map(embedded.exceptions);
  const profiles = new Map(embedded.profile);
  const cases = new Map(embedded.case);
  const absent = "This file has the evidence for only some members. `sortal serve` and `sortal explain` have it for all.";
  return {
    overview: async () => embedded.overview,
    members: async () => embedded.members,
    concept: async (id) => concepts.get(id),
    exceptions: async (id) => exceptions.get(id),
    profile: async (id) => profiles.get(id),
    case: async (name) => cases.get(name) ?? { error: absent },
  };
}

function serverSource() {
  const fields = new URLSearchParams(location.search);
  // The token leaves the address, so that a link can be passed on without it.
  if (fields.has("token")) localStorage.setItem("token", fields.get("token"));
  const headers = { Authorization: `Bearer ${encodeURIComponent(localStorage.getItem("token"))}` };
  let hierarchy = fields.get("hierarchy") ?? "";
  let revision;
  const ask = async (kind, fields) => (await request(`api/${kind}?${new URLSearchParams(fields)}`, { headers })).json();
  return {
    async overview() {
      const overview = await ask("overview", { hierarchy });
      revision = overview.revision;
      // A bookmark must not come to mean whichever hierarchy is learned next.
      hierarchy = /^\d+$/.test(hierarchy) ? hierarchy : (overview.name ?? "");
      history.replaceState(null, "", `?${new URLSearchParams(hierarchy && { hierarchy })}${location.hash}`);
      return overview;
    },
    members: () => ask("members", { revision }),
    concept: (name) => ask("concept", { revision, name }),
    exceptions: (name) => ask("exceptions", { revision, name }),
    case: (name) => ask("case", { revision, name }).catch((error) => ({ error: error.message })),
    profile: (name) => ask("profile", { revision, name }),
    prepare: () => ask("prepare", { revision }),
    doubts: () => ask("doubts", { revision }),
    offers: (name) => ask("offers", { revision, name }),
    decide(action, ...operands) {
      const body = JSON.stringify({ revision, action, operands });
      return request("api/review", { method: "POST", headers, body }).then((response) => response.json());
    },
  };
}

const source = embedded ? fileSource() : serverSource();
