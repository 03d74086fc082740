# Where Debian's policy differs from a plain installation. CPack runs this on the staged files.
set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")
file(RENAME "${usr}/share/zsh/site-functions" "${usr}/share/zsh/vendor-completions")
execute_process(COMMAND gzip -9n "${usr}/share/man/man1/cycleprof.1" COMMAND_ERROR_IS_FATAL ANY)
# postinst compiles the Python.
execute_process(COMMAND find "${usr}" -name __pycache__ -prune -exec rm -r {} + COMMAND_ERROR_IS_FATAL ANY)
