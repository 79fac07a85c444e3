// What was typed into a review's form, kept for as long as the tab is open.
const keyOf = (review) => `draft ${document.getElementById("main").dataset.user} ${review}`;

export function save(review, fields) {
  const draft = new URLSearchParams(fields);
  for (const name of ["csrfmiddlewaretoken", "seen", "agreement"]) draft.delete(name);
  try {
    sessionStorage.setItem(keyOf(review), draft);
  } catch {
    // Too large for the browser's store. An older draft must not come back in its place.
    forget(review);
  }
}

export const recall = (review) => sessionStorage.getItem(keyOf(review));
export const forget = (review) => sessionStorage.removeItem(keyOf(review));
