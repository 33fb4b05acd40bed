/** A Jupyter MIME bundle: one output in several formats, always including plain text. */
export interface Bundle {
  'text/plain': string;
  'text/html'?: string;
  /** Base64. */
  'image/png'?: string;
  'image/jpeg'?: string;
  'image/svg+xml'?: string;
  'text/markdown'?: string;
  'text/latex'?: string;
}
