export * from './insight.module.js';
export * from './needs/need-source.js';
export { REPORT_LIMITS, type MorningReportDto, type ReportItemDto } from './report/report.dto.js';
export { MorningReports } from './report/morning-reports.js';
export { ItemNotes } from './explain/explainer.js';
