name: slicegate
description: Checks the TPU workloads of a repository, and annotates the pull request

inputs:
  path:
    description: The folder to check, in which .slicegate.yaml is looked for
    default: "."
  sarif:
    description: A file to write a SARIF log to as well
    default: ""
  wheel:
    description: The path or URL of a wheel, in place of that of this action's release
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      # Inputs go through variables, so that none can become a command.
      env:
        FOLDER: ${{ inputs.path }}
        SARIF: ${{ inputs.sarif }}
        WHEEL: ${{ inputs.wheel }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
