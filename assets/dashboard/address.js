// The filters and the open experiment live in the address, after the "#". So a reload or a link brings them back.

function setting(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

function changeSettings(changes) {
  const settings = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  history.replaceState(null, "", `#${settings}`);
}

function linkTo(id) {
  const link = element("a", "id", id);
  link.href = `#${new URLSearchParams({ open: id })}`;
  link.dataset.opens = id;
  return link;
}
