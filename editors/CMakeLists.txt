tilevm_share(editors/vscode vscode)
