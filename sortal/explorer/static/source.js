// Where the data come from: this document, if it was exported, or else the server.

const embedded = JSON.parse(byId("data").textContent);

async function request(address, options) {
  const response = await fetch(address, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is `sortal serve` running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function fileSource() {
  const concepts = new Map(embedded.concept);
  const cases = new Map(embedded.case);
  const absent = "This file has the evidence for only some members. `sortal serve` and `sortal explain` have it for all.";
  return {
    overview: async () => embedded.overview,
    members: async () => embedded.members,
    concept: async (id) => concepts.get(id),
    case: async (name) => cases.get(name) ?? { error: absent },
  };
}

function serverSource() {
  let revision;
  const ask = async (kind, fields) => (await request(`api/${kind}?${new URLSearchParams(fields)}`)).json();
  return {
    async overview() {
      const overview = await ask("overview", location.search);
      revision = overview.revision;
      return overview;
    },
    members: () => ask("members", { revision }),
    concept: (name) => ask("concept", { revision, name }),
    case: (name) => ask("case", { revision, name }).catch((error) => ({ error: error.message })),
  };
}

const source = embedded ? fileSource() : serverSource();
