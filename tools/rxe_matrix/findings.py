def recognise(ulp, evidence): return None
