<boinc_gui_rpc_reply>
<acct_mgr_info>
   <acct_mgr_url></acct_mgr_url>
   <acct_mgr_name></acct_mgr_name>
</acct_mgr_info>
</boinc_gui_rpc_reply>
