<boinc_gui_rpc_reply>
<get_project_init_status>
    <url></url>
    <name></name>
    
    
</get_project_init_status>
</boinc_gui_rpc_reply>
