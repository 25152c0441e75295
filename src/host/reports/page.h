/* The files of page/ as one text, which page/embed.cmake makes and cuts in two where the data belongs. */
#ifndef REPORTS_PAGE_H
#define REPORTS_PAGE_H

extern const unsigned char page_before_data[];
extern const unsigned char page_after_data[];

#endif
