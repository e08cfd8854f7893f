// Whoever sets a facility up is most likely in it.
const zones = document.getElementById("id_timezone");
const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
if ([...zones.options].some((option) => option.value === here)) zones.value = here;
