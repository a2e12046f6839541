import js from "@eslint/js";
import globals from "globals";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "A run's text must never be read as markup; build elements with dom.js.",
}));

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error", "no-eval": "error" } },
  {
    files: ["src/**", "examples/**"],
    languageOptions: { globals: globals.browser },
    rules: { "no-restricted-properties": ["error", ...MARKUP] },
  },
  // Playwright runs some of their functions in the page.
  {
    ignores: ["src/**", "examples/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
