# An NFS client that offers its data in pieces of 8 pages.
format=1
max_sge_rd=1
max_fast_reg_page_list_len=8
