from icuda_shell import shell


def get_ipython():
    return shell
