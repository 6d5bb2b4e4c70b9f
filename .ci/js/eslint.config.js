// @ts-check
import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    // The files are joined into one classic script, so they share a scope.
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off", // tsc knows the browser's names and the other files'
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from the user's data must stay text: use textContent.",
        })),
      ],
    },
  },
];
