@"%~dp0runtime\python.exe" -I -m meanwhile_app %*
