// How the Jupyter kernel names itself and its language, in the kernelspec, in kernel_info and in saved notebooks.

export const kernelspec = { name: 'icuda', display_name: 'CUDA C++', language: 'cuda-cpp' } as const;

export const languageInfo = {
  // VS Code's id for the language.
  name: kernelspec.language,
  version: 'C++17',
  mimetype: 'text/x-c++src',
  file_extension: '.cu',
  // JupyterLab has no mode for CUDA.
  codemirror_mode: 'text/x-c++src',
  pygments_lexer: 'cuda',
} as const;
