import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  ...typescript.configs.recommendedTypeCheckedOnly.map((config) => ({ ...config, files: ["client/**/*.{ts,tsx}"] })),
  {
    files: ["client/**/*.{ts,tsx}"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "no-restricted-syntax": [
        "error",
        {
          selector:
            ":matches(Identifier, JSXIdentifier)[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]",
          message: "Text from projects and applications must stay text.",
        },
      ],
    },
  },
];
