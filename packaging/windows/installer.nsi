; Installs for the current user, with no administrator. The build defines VERSION, APP and OUTPUT.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor lzma
Name "Meanwhile"
OutFile "${OUTPUT}"
; The user's plugins and data are in $LOCALAPPDATA\meanwhile, which nothing here touches.
InstallDir "$LOCALAPPDATA\Programs\Meanwhile"

!include MUI2.nsh
!include x64.nsh
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Meanwhile"
!define SHORTCUT "$SMPROGRAMS\Meanwhile.lnk"
!define MUI_ICON "${APP}\meanwhile.ico"
!define MUI_UNICON "${APP}\meanwhile.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\runtime\pythonw.exe"
!define MUI_FINISHPAGE_RUN_PARAMETERS "-I -m meanwhile_app"
!insertmacro MUI_PAGE_LICENSE "${APP}\licences\README.txt"
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A library that is in use cannot be deleted, which tells us that the app is running.
!macro RemoveProgram
  retry:
  ClearErrors
  Delete "$INSTDIR\runtime\python311.dll"
  IfErrors 0 closed
  MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Meanwhile is running. Quit it from its tray icon, then retry." /SD IDCANCEL IDRETRY retry
  Abort
  closed:
  RMDir /r "$INSTDIR\runtime"
  RMDir /r "$INSTDIR\licences"
!macroend

Function .onInit
  ${IfNot} ${RunningX64}
    MessageBox MB_ICONSTOP "Meanwhile needs 64-bit Windows." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "${SHORTCUT}" "$INSTDIR\runtime\pythonw.exe" "-I -m meanwhile_app" "$INSTDIR\meanwhile.ico"
  WriteRegStr HKCU "${LISTING}" DisplayName "Meanwhile"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "$INSTDIR\meanwhile.ico"
  WriteRegStr HKCU "${LISTING}" Publisher "The Meanwhile contributors"
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\meanwhile.cmd"
  Delete "$INSTDIR\meanwhile.ico"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "${SHORTCUT}"
  DeleteRegKey HKCU "${LISTING}"
  DeleteRegValue HKCU "Software\Microsoft\Windows\CurrentVersion\Run" "meanwhile"
SectionEnd
