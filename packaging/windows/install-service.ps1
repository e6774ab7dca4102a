#Requires -RunAsAdministrator
<#
.SYNOPSIS
Installs or upgrades Reflex from the archive that holds this script, and runs it as the service "reflex".
The programs, config and rules go to Program Files, where only administrators can write. An upgrade keeps the config and rules.
#>
$ErrorActionPreference = 'Stop'

function Invoke-Checked([string]$Program, [string[]]$Arguments) {
    & $Program @Arguments | Out-Host
    if ($LASTEXITCODE -ne 0) { throw "$Program $Arguments failed with $LASTEXITCODE" }
}

$root = Join-Path $env:ProgramFiles 'Reflex'
$state = Join-Path $root 'state'
$account = 'NT SERVICE\reflex'

$service = Get-Service reflex -ErrorAction SilentlyContinue
if ($service) { Stop-Service reflex }

New-Item -ItemType Directory -Force $root, $state | Out-Null
if ($PSScriptRoot -ne $root) {
    Copy-Item (Join-Path $PSScriptRoot '*.exe') $root -Force
    if (-not (Test-Path (Join-Path $root 'config.yaml'))) {
        Copy-Item (Join-Path $PSScriptRoot 'config.yaml'), (Join-Path $PSScriptRoot 'rules') $root -Recurse
    }
}

if (-not $service) {
    New-Service -Name reflex -DisplayName Reflex -StartupType Automatic `
        -Description 'Finds patterns in events and acts on them' `
        -BinaryPathName "`"$root\otelcol-reflex.exe`" --config `"$root\config.yaml`"" | Out-Null
    # A service starts in System32, and has no standard output.
    New-ItemProperty 'HKLM:\SYSTEM\CurrentControlSet\Services\reflex' -Name Environment -PropertyType MultiString `
        -Value "REFLEX_RULES=$root\rules", "REFLEX_STATE=$state", "REFLEX_MATCHES=$state\matches.log" | Out-Null
}
Invoke-Checked sc.exe 'config', 'reflex', 'obj=', $account
Invoke-Checked sc.exe 'failure', 'reflex', 'reset=', '0', 'actions=', 'restart/2000'
Invoke-Checked sc.exe 'failureflag', 'reflex', '1'
# The numbers are the Administrators group and the system, whose names depend on the language.
Invoke-Checked icacls.exe $state, '/inheritance:r', '/grant:r', "${account}:(OI)(CI)M", '*S-1-5-32-544:(OI)(CI)F', '*S-1-5-18:(OI)(CI)F'
if (-not [Diagnostics.EventLog]::SourceExists('reflex')) {
    [Diagnostics.EventLog]::CreateEventSource('reflex', 'Application')
}
Start-Service reflex
