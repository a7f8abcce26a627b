// Applies the reader's choice of light or dark, on the dashboard and in the manual, before the page is painted.

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
