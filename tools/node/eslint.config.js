"use strict";

const js = require("@eslint/js");

module.exports = [
  js.configs.recommended,
  {
    languageOptions: {
      sourceType: "commonjs",
      globals: { Buffer: "readonly", __dirname: "readonly", process: "readonly", setTimeout: "readonly" },
    },
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 110],
      "no-var": "error",
      "prefer-const": "error",
      semi: "error",
      strict: "error",
    },
  },
];
