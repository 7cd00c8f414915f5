        <daemon>
            <cmd>script_validator --app denoise --init_script holdfast-validate --compare_script holdfast-validate</cmd>
            <output>denoise_validator.log</output>
            <pid_file>denoise_validator.pid</pid_file>
            <lock_file>denoise_validator.lock</lock_file>
        </daemon>
        <daemon>
            <cmd>script_assimilator --app denoise --script holdfast-assimilate</cmd>
            <output>denoise_assimilator.log</output>
            <pid_file>denoise_assimilator.pid</pid_file>
            <lock_file>denoise_assimilator.lock</lock_file>
        </daemon>
        <daemon>
            <cmd>script_validator --app lucas --init_script holdfast-validate --compare_script holdfast-validate</cmd>
            <output>lucas_validator.log</output>
            <pid_file>lucas_validator.pid</pid_file>
            <lock_file>lucas_validator.lock</lock_file>
        </daemon>
        <daemon>
            <cmd>script_assimilator --app lucas --script holdfast-assimilate</cmd>
            <output>lucas_assimilator.log</output>
            <pid_file>lucas_assimilator.pid</pid_file>
            <lock_file>lucas_assimilator.lock</lock_file>
        </daemon>
        <daemon>
            <cmd>script_validator --app pairsum --init_script holdfast-validate --compare_script holdfast-validate</cmd>
            <output>pairsum_validator.log</output>
            <pid_file>pairsum_validator.pid</pid_file>
            <lock_file>pairsum_validator.lock</lock_file>
        </daemon>
        <daemon>
            <cmd>script_assimilator --app pairsum --script holdfast-assimilate</cmd>
            <output>pairsum_assimilator.log</output>
            <pid_file>pairsum_assimilator.pid</pid_file>
            <lock_file>pairsum_assimilator.lock</lock_file>
        </daemon>
