"""Jupyter's own conformance tests, with every sample set that applies. icuda has no pager."""
import unittest

import jupyter_kernel_test


class Kernel(jupyter_kernel_test.KernelTests):
    kernel_name = "icuda"
    language_name = "cuda-cpp"
    file_extension = ".cu"

    code_hello_world = 'printf("hello, world\\n");'
    code_stderr = 'fprintf(stderr, "oops\\n");'
    code_generate_error = 'throw std::runtime_error("oops");'
    code_execute_result = [{"code": "6 * 7", "result": "42"}]
    code_display_data = [{"code": 'icuda::html("<b>bold</b>");', "mime": "text/html"}]
    code_inspect_sample = "cudaMalloc"
    completion_samples = [{"text": "cudaDeviceSynchr", "matches": {"cudaDeviceSynchronize"}}]
    complete_code_samples = ["int x = 1;", "6 * 7", "__global__ void k() {}"]
    incomplete_code_samples = ["__global__ void k() {", "printf(", "/* open"]
    invalid_code_samples = ["int x = 1; }"]
    supported_history_operations = ("tail", "range", "search")
    code_history_pattern = "6 * ?"


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "icuda"
    support_iopub_welcome = True


if __name__ == "__main__":
    unittest.main(verbosity=2)
