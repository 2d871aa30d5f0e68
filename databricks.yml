# The nightly job as a Databricks Asset Bundle. Untested on Databricks: see docs/deployment.md.
bundle:
  name: matchlake
  databricks_cli_version: ">= 0.256.0"

variables:
  policy:
    description: The policy's file, from the root of the project
    default: conf/people.yaml
  input:
    description: A table, such as main.crm.customers, or a path
  store:
    description: A schema, such as catalog:main.matchlake, or a path

artifacts:
  matchlake:
    type: whl
    path: .
    build: python3 -m pip wheel --no-deps --wheel-dir dist .
    # Serverless compute keeps a wheel by its version, and would go on running the old code.
    dynamic_version: true

resources:
  jobs:
    nightly:
      name: matchlake-nightly
      max_concurrent_runs: 1
      schedule:
        quartz_cron_expression: 0 0 2 * * ?
        timezone_id: UTC
      parameters:
        - {name: policy, default: "${workspace.file_path}/${var.policy}"}
        - {name: input, default: "${var.input}"}
        - {name: store, default: "${var.store}"}
        - {name: holds, default: everything}
        - {name: allow_deletions, default: "no"}
        - {name: checks, default: stop}
        - {name: resolver, default: contraction}
      environments:
        - environment_key: matchlake
          spec:
            environment_version: "4"
            dependencies: [./dist/*.whl]
      tasks:
        - task_key: match
          environment_key: matchlake
          # After a failed custom action, a retry would find nothing to do and succeed.
          max_retries: 0
          disable_auto_optimization: true
          notebook_task:
            notebook_path: notebooks/nightly.py

targets:
  dev:
    mode: development
    default: true
  prod:
    mode: production
    workspace:
      root_path: /Workspace/Users/${workspace.current_user.userName}/.bundle/${bundle.name}/prod
